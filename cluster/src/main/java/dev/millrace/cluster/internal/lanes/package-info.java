/** A lane's entries as the log carries them, and the receipts that go back to the lane. */
@NullMarked
package dev.millrace.cluster.internal.lanes;

import org.jspecify.annotations.NullMarked;
