/** What all the files of a store have in common. */
@NullMarked
package dev.millrace.internal.files;

import org.jspecify.annotations.NullMarked;
