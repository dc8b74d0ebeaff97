#!/bin/sh
# Starts the daemon on a free port, sends its sample through a few operations with curl, and stops it.
# Usage: demo.sh FREQNORMD FOLDER
set -eu

program=$1
folder=$2
mkdir -p "$folder"
log=$folder/freqnormd.log

: >"$log"
"$program" --listen 127.0.0.1:0 2>>"$log" &
daemon=$!
trap 'kill "$daemon" 2>/dev/null && wait "$daemon"' EXIT
trap 'exit 130' INT TERM

until url=$(grep -o -m 1 'http://127\.0\.0\.1:[0-9]*' "$log"); do
    if ! kill -0 "$daemon" 2>/dev/null; then
        cat "$log" >&2
        exit 1
    fi
    sleep 0.1
done
echo "Started $program:"
sed 's/^/  /' "$log"

# fetch WHAT PATH FILE [UPLOAD]
fetch() {
    printf "\n%s\n  curl -fw '%%header{freqnorm-error}\\\\n' --remove-on-error %s'%s' -o %s\n" "$1" "${4:+-T $4 }" "$url$2" "$folder/$3"
    curl --fail --silent --show-error --noproxy '*' ${4:+--upload-file "$4"} "$url$2" --output "$folder/$3" \
        --write-out '  %{size_download} bytes in %{time_total} s\n'
}

head=$folder/head.nii.gz
fetch "A head phantom of 256 x 256 x 192 voxels" "/v1/sample?format=nii.gz" head.nii.gz
fetch "Its Riesz transform" /v1/riesz riesz.nii.gz "$head"
fetch "Its edges and ridges, by phase congruency" /v1/congruency edges.nii.gz "$head"
fetch "A picture of them" "/v1/congruency?format=png" edges.png "$head"
fetch "Its radial power spectrum" "/v1/spectrum?format=csv" spectrum.csv "$head"

trap - EXIT
kill "$daemon"
wait "$daemon"
printf '\nStopped the daemon. The results are in %s/; look at edges.png first.\n' "$folder"
