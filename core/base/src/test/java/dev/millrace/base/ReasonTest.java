package dev.millrace.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReasonTest {
    @Test
    void theSummaryHasOurOwnWordsAndOnlyTheTypeOfALibrarysFailure() {
        Reason reason = Reason.of(new CompletionException(lost(catchThrowable(() -> Long.parseLong("4111 1111")))));

        assertThat(reason).hasToString("The connection broke: NumberFormatException");
        assertThat(reason.detail()).isEqualTo("The connection broke: For input string: \"4111 1111\"");
    }

    @Test
    void aWrapperThatRepeatsItsCauseDoesNotSmuggleItIntoTheSummary() {
        IOException quoting = new IOException("Bad row 4111");

        assertThat(Reason.of(new UncheckedIOException(quoting.getMessage(), quoting)))
                .isEqualTo(new Reason("IOException", "Bad row 4111"));
    }

    @Test
    void whatTheNetworkOrTheSystemSaysIsLogged(@TempDir Path directory) {
        Throwable ofSystem = catchThrowable(() -> {
            try (FileChannel channel = FileChannel.open(directory)) {
                channel.read(ByteBuffer.allocate(1));
            }
        });

        assertThat(Reason.of(lost(new ConnectException("Connection refused"))))
                .hasToString("The connection broke: Connection refused");
        assertThat(Reason.of(ofSystem)).hasToString("Is a directory");
    }

    @Test
    void aPathAndTheTextOfADatabaseAreOnlyInTheDetail() {
        assertThat(Reason.of(new FileSystemException("/b/card=4111", null, "Not a directory")))
                .isEqualTo(new Reason("Not a directory", "/b/card=4111: Not a directory"));
        assertThat(Reason.of(new SQLException("invalid input: 4111", "22P02")))
                .isEqualTo(new Reason("SQL state 22P02", "invalid input: 4111"));
    }

    @Test
    void aQuoteStaysOnOneLineAndOutOfTheSummary() {
        assertThat(Reason.of("Status 500").quoting("4111\r\nERROR forged"))
                .isEqualTo(new Reason("Status 500", "Status 500: 4111 ERROR forged"));
    }

    @Test
    void aTraceKeepsTypesAndFramesAndLosesForeignMessages() {
        Throwable failure = new IllegalStateException("row 4111", lost(catchThrowable(() -> Long.parseLong("4111x"))));
        failure.addSuppressed(new IOException("4111"));
        StringWriter trace = new StringWriter();

        Reason.traceOf(failure).printStackTrace(new PrintWriter(trace));

        assertThat(trace.toString())
                .startsWith("java.lang.IllegalStateException")
                .contains(
                        "DestinationException: The connection broke",
                        "java.lang.NumberFormatException",
                        "Long.parseLong")
                .doesNotContain("4111");
    }

    private static DestinationException lost(Throwable cause) {
        return new DestinationException("The connection broke", cause);
    }
}
