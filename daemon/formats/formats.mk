# zlib, which libpng and libtiff need anyway, joins the checksums of gzip's parts and finds their starts.
LIBRARIES += zlib
