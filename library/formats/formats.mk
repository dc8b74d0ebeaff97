# zlib, which libtiff needs anyway, joins the checksums of gzip and zip, and finds where deflate's blocks start.
LIBRARIES += zlib
# libbz2 has no pkg-config file in Debian.
ALL_LIBS += -lbz2
