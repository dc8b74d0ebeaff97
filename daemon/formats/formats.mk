# zlib, which libpng and libtiff need anyway, joins the checksums of chunks that were deflated in parallel.
LIBRARIES += zlib
