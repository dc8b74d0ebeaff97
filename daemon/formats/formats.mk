# zlib, which libtiff needs anyway, joins the checksums of gzip's parts and finds their starts.
LIBRARIES += zlib
