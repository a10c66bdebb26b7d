package dev.millrace.streams.naming;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.store.ManualClock;
import dev.millrace.store.VolatileState;
import java.io.DataInput;
import org.junit.jupiter.api.Test;

class TokensTest {
    @Test
    void aSignedTokenWhoseContentCannotBeReadIsInvalidAndNoFault() {
        Tokens tokens = new Tokens(new VolatileState(), new ManualClock());
        String token = tokens.sign(Tokens.Kind.STREAM_PAGE, out -> out.writeInt(7));

        assertThat(tokens.open(Tokens.Kind.STREAM_PAGE, token, DataInput::readInt))
                .isPresent();
        assertThat(tokens.open(Tokens.Kind.STREAM_PAGE, token, DataInput::readLong))
                .isEmpty();
    }
}
