package dev.millrace;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** A record's integer component is a fixed-point number: with {@code @Decimal(2)}, 601225 is {@code 6012.25}. */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface Decimal {
    /** The scale: how many digits follow the point, from 0 to 18. */
    int value();
}
