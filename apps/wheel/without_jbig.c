// The system's libtiff reads JBIG with a library under the GPL, which the wheel may not carry under
// Sylvite's licence. This takes the place of that codec in the static libtiff.
#include <tiffio.h>

int TIFFInitJBIG(TIFF *tiff, int scheme) {
    (void)scheme;
    TIFFErrorExtR(tiff, "JBIG", "this build of Sylvite cannot read JBIG compression");
    return 0;
}
