/** Child JVMs, signals and private mounts for tests. It knows nothing of Millrace. */
@NullMarked
package dev.millrace.support;

import org.jspecify.annotations.NullMarked;
