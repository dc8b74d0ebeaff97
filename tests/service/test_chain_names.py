"""A chain has its own name in files and the ledger, and one label for all in the metrics."""

import numpy as np

from probes import await_metric


def test_a_chain_is_named_by_its_steps_and_counted_as_a_chain(start_daemon):
    daemon = start_daemon()
    volume = np.random.default_rng(0).standard_normal((6, 7, 8))
    for chain in ("filter,monogenic", "filter,riesz"):
        reply = daemon.post(chain, volume, **{"filter.lowpass": 4}).ok()
        assert f'filename="{chain}.npy"' in reply.headers["Content-Disposition"]
        assert reply.info["operation"] == chain
    await_metric(daemon, 'freqnorm_jobs_total{operation="chain",status="200",code="ok"}', 2)
