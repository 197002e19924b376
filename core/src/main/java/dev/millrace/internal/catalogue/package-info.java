/** Maps names, which may be any bytes, to the serials that files and slots use. */
@NullMarked
package dev.millrace.internal.catalogue;

import org.jspecify.annotations.NullMarked;
