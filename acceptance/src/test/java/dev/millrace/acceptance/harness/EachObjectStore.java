package dev.millrace.acceptance.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives a parameterized test or class each {@link Lakehouse.Kind} that the running suite covers. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Tag("tools-optional")
@MethodSource("dev.millrace.acceptance.harness.Lakehouse#kinds")
public @interface EachObjectStore {}
