/** What steers a group's delivery: its control page, settings, seats, gates and shares. */
@NullMarked
package dev.millrace.internal.group.control;

import org.jspecify.annotations.NullMarked;
