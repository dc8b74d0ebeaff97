"""What a user does in the console."""

import subprocess

from support.client import file_bytes

DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


class Console:
    def __init__(self, page, daemon):
        self.page = page
        self.daemon = daemon
        page.goto(daemon.url)
        page.wait_for_selector(".step")
        self.settle()

    def settle(self):
        self.page.wait_for_selector("#progress", state="hidden")

    def text(self, selector):
        return self.page.text_content(selector)

    def drop(self, volume, name="volume.npy"):
        self.page.evaluate(DROP, [name, list(file_bytes(volume))])
        self.settle()

    def attach(self, part, volume, name):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": file_bytes(volume)}
        self.page.set_input_files(f"#{part}-field", file)

    def add_step(self, operation, **parameters):
        self.page.click("#add-step")
        self.choose(operation, **parameters)

    def choose(self, operation, **parameters):
        """For the last step."""
        self.page.locator(".step > select").last.select_option(operation)
        self.page.evaluate("document.querySelector('#more').open = true")
        for name, value in parameters.items():
            control = self.page.get_by_label(name, exact=True).last
            is_list = control.evaluate("control => control.tagName") == "SELECT"
            (control.select_option if is_list else control.fill)(str(value))

    def run(self):
        self.page.click("#run")
        self.settle()

    @property
    def error(self):
        return self.text("#error-detail") if self.page.is_visible("#error") else None

    @property
    def cursor(self):
        """[z, y, x], as an index."""
        return tuple(int(slider.input_value()) for slider in self.page.locator("#sliders input").all())

    def value(self, view):
        return float(self.text(f"#{view}-view .value").split()[-1])

    def download(self):
        with self.page.expect_download() as started:
            self.page.click("#download")
        self.settle()
        return started.value.suggested_filename, started.value.path().read_bytes()

    def run_command(self, folder, **variables):
        """Copies the curl command and runs it in a shell. Returns the files that it made."""
        self.page.click("#copy")
        self.page.get_by_role("button", name="Copied").wait_for()
        command = self.page.evaluate("navigator.clipboard.readText()")
        before = set(folder.iterdir())
        settings = "".join(f"{name}={value}\n" for name, value in variables.items())
        subprocess.run(["sh", "-ec", settings + command], cwd=folder, check=True)
        return {path.name: path.read_bytes() for path in set(folder.iterdir()) - before}
