package dev.millrace.firehose.processing;

import dev.millrace.firehose.model.FirehoseErrors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import software.amazon.awssdk.services.firehose.model.Processor;
import software.amazon.awssdk.services.firehose.model.ProcessorParameter;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** The parameters of one processor. */
final class Parameters {
    private final ProcessorType type;
    private final Map<String, String> values = new HashMap<>();

    Parameters(Processor processor, String... known) {
        this.type = processor.type();
        for (ProcessorParameter parameter : processor.parameters()) {
            String name = parameter.parameterNameAsString();
            FirehoseErrors.require(
                    values.put(name, parameter.parameterValue()) == null,
                    "Duplicate ProcessorParameter passed to ProcessingConfiguration.");
            FirehoseErrors.require(
                    List.of(known).contains(name), name + " is not a parameter of the " + type + " processor.");
        }
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    String text(String name) {
        String value = values.get(name);
        if (value == null) {
            throw FirehoseErrors.invalid(name + " is required when " + type + " processor is used.");
        }
        return value;
    }

    /** Returns the one of the choices that was given, in whatever letter case. */
    String choice(String name, String... choices) {
        return Stream.of(choices)
                .filter(text(name).strip()::equalsIgnoreCase)
                .findAny()
                .orElseThrow(() -> FirehoseErrors.invalid(
                        name + " must be " + String.join(" or ", choices) + ", not " + text(name) + "."));
    }

    int wholeNumber(String name, int min, int max) {
        String value = text(name).strip();
        FirehoseErrors.require(
                value.matches("\\d{1,9}") && Integer.parseInt(value) >= min && Integer.parseInt(value) <= max,
                name + " must be a whole number from " + min + " to " + max + ", not " + value + ".");
        return Integer.parseInt(value);
    }

    double number(String name, double min, int max) {
        String value = text(name).strip();
        FirehoseErrors.require(
                value.matches("\\d{0,9}\\.?\\d{1,20}")
                        && Double.parseDouble(value) >= min
                        && Double.parseDouble(value) <= max,
                name + " must be a number from " + min + " to " + max + ", not " + value + ".");
        return Double.parseDouble(value);
    }
}
