package dev.millrace.bench;

import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Driver;
import dev.millrace.bench.load.Encoding;
import dev.millrace.bench.load.Load;
import java.time.Duration;
import java.util.Arrays;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.TypeConversionException;

/** Runs this module's commands. A usage error or a failure prints one line, and only a bug prints a stack trace. */
public final class Terminal {
    private Terminal() {}

    public static CommandLine commandLine(Object command) {
        CommandSpec spec = CommandSpec.forAnnotatedObject(command);
        spec.addOption(OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Show this help.")
                .build());
        spec.usageMessage().sortOptions(false).abbreviateSynopsis(true).width(100);
        return new CommandLine(spec)
                .registerConverter(Duration.class, Quantities::duration)
                .registerConverter(Load.class, oneOf(Load.ofKinesis().toArray(Load[]::new)))
                .registerConverter(Driver.class, oneOf(Driver.values()))
                .registerConverter(Encoding.class, oneOf(Encoding.values()))
                .setParameterExceptionHandler((mistake, arguments) -> {
                    complain(mistake.getCommandLine(), mistake.getMessage() + " (see --help)");
                    return ExitCode.USAGE;
                })
                .setExecutionExceptionHandler((failure, commandLine, parsed) -> {
                    if (!(failure instanceof BenchFailure)) {
                        throw failure;
                    }
                    complain(commandLine, String.valueOf(failure.getMessage()));
                    return ExitCode.SOFTWARE;
                });
    }

    /** Accepts each choice as it prints, and lists only those spellings in its error. */
    public static <T> ITypeConverter<T> oneOf(T[] choices) {
        return text -> Arrays.stream(choices)
                .filter(choice -> choice.toString().equals(text))
                .findFirst()
                .orElseThrow(() ->
                        new TypeConversionException("'%s' is not one of %s".formatted(text, Arrays.toString(choices))));
    }

    private static void complain(CommandLine commandLine, String message) {
        commandLine
                .getErr()
                .println(commandLine.getCommandName() + ": " + message.strip().replaceAll("[\\s\\p{Cntrl}]+", " "));
    }
}
