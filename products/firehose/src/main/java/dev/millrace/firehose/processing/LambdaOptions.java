package dev.millrace.firehose.processing;

import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.outbound.functions.FunctionArn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import software.amazon.awssdk.services.firehose.model.Processor;
import software.amazon.awssdk.services.firehose.model.ProcessorParameter;

/** The parameters of the Lambda processor. */
public record LambdaOptions(FunctionArn function, String role, int retries, int bufferBytes, Duration bufferTime) {
    private static final String SIZE = "BufferSizeInMBs";
    private static final String INTERVAL = "BufferIntervalInSeconds";

    /** A destination type's defaults for the function's buffer, in the text that AWS describes them with. */
    public record Defaults(String mebibytes, String seconds) {
        public static final Defaults USUAL = new Defaults("1", "60");
    }

    /** All five parameters must have been filled in. */
    static LambdaOptions of(Processor processor) {
        Parameters given = parametersOf(processor);
        return new LambdaOptions(
                FunctionArn.parse(given.text("LambdaArn"))
                        .orElseThrow(() -> FirehoseErrors.invalid("Invalid lambda ARN.")),
                given.text("RoleArn"),
                given.wholeNumber("NumberOfRetries", 0, 300),
                (int) (given.number(SIZE, 0.2, 3) * (1 << 20)),
                Duration.ofSeconds(given.wholeNumber(INTERVAL, 0, 900)));
    }

    /** Fills in the parameters, in the order in which AWS describes them. */
    static Processor completed(Processor processor, String roleArn, Defaults defaults) {
        Parameters given = parametersOf(processor);
        FirehoseErrors.require(
                given.has(SIZE) == given.has(INTERVAL),
                "Both BufferSizeInMBs and BufferIntervalInSeconds are required to configure buffering for lambda processor.");
        List<ProcessorParameter> all = new ArrayList<>();
        BiConsumer<String, String> add = (name, absent) -> all.add(ProcessorParameter.builder()
                .parameterName(name)
                .parameterValue(given.has(name) ? given.text(name) : absent)
                .build());
        add.accept("LambdaArn", given.text("LambdaArn"));
        add.accept("NumberOfRetries", "3");
        add.accept("RoleArn", roleArn);
        add.accept(SIZE, defaults.mebibytes());
        add.accept(INTERVAL, defaults.seconds());
        return processor.toBuilder().parameters(all).build();
    }

    private static Parameters parametersOf(Processor processor) {
        return new Parameters(processor, "LambdaArn", "NumberOfRetries", "RoleArn", SIZE, INTERVAL);
    }
}
