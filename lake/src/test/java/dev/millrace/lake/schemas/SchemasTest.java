package dev.millrace.lake.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.Scope;
import dev.millrace.store.State;
import dev.millrace.store.VolatileState;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SchemasTest {
    @Test
    void aRegistryStoredAsVersion1LastChangedWhenItWasCreated() {
        RegistryArn arn = new RegistryArn(new Scope("000000000000", "us-east-1"), "web");
        byte[] stored = """
                \1{"arn":{"scope":{"account":"000000000000","region":"us-east-1"},"name":"web"},\
                "description":"ours","tags":{"team":"web"},"createdMillis":7}""".getBytes(UTF_8);
        State state = new VolatileState();
        state.transact(transaction -> transaction.put("registries/" + arn.key(), stored));

        Registry registry = new Schemas(state).transact(view -> view.require(arn));

        assertThat(registry).isEqualTo(new Registry(arn, "ours", Map.of("team", "web"), 7, null));
        assertThat(registry.changedMillis()).isEqualTo(7);
    }
}
