package dev.millrace.outbound.functions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.outbound.auth.Signer;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeadlinesTest {
    private static final URI UNUSED = URI.create("http://127.0.0.1:1");

    @ParameterizedTest
    @CsvSource({"on-lambda, 930, 300", "listed, 600, 600"})
    void aTriggerOutwaitsLambdaWhileFirehoseKeepsItsOwnLimit(String name, long ofTrigger, long ofFirehose)
            throws IOException {
        List<Long> deadlines = new ArrayList<>();
        Functions functions = new Functions(
                new FunctionSettings(
                        Map.of("listed", new FunctionSettings.Host(UNUSED, 1, Duration.ofMinutes(10), null)), UNUSED),
                account -> true,
                call -> {
                    deadlines.add(call.timeout().toSeconds());
                    throw new IOException("Not sent");
                },
                Signer.forEmulators(),
                Runnable::run);
        Functions.Callee function =
                functions.require(FunctionArn.parse("arn:aws:lambda:us-east-1:000000000000:function:" + name)
                        .orElseThrow());

        assertThat(function.tryInvokeAndWait(() -> new byte[0], Duration.ZERO)).isPresent();
        assertThat(function.tryInvoke(() -> new byte[0], Duration.ZERO)).isPresent();

        assertThat(deadlines).containsExactly(ofTrigger, ofFirehose);
    }
}
