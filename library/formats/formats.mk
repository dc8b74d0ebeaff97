# zlib, which libtiff needs anyway, joins the checksums of gzip's parts and finds their starts.
LIBRARIES += zlib
# libbz2 has no pkg-config file in Debian.
ALL_LIBS += -lbz2
