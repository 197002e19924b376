/** What the engine has promised so far, and the checks of what it shows against that. */
@NullMarked
package dev.millrace.simulator.model;

import org.jspecify.annotations.NullMarked;
