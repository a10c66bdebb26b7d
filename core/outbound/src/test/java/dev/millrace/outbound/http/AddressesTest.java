package dev.millrace.outbound.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Names come from a table, and no connection is opened. */
class AddressesTest {
    @ParameterizedTest
    @ValueSource(
            strings = {"169.254.0.1", "169.254.255.254", "::ffff:169.254.0.1", "fe80::1", "fd00:ec2::1", "224.0.0.1"})
    void aNameIsRefusedIfAnyOfItsAddressesIsForbidden(String address) {
        assertThatThrownBy(() -> Addresses.of("service.test", table("127.0.0.1", address)))
                .isInstanceOfSatisfying(
                        OutboundException.class,
                        refusal -> assertThat(refusal.kind()).isEqualTo(OutboundException.Kind.FORBIDDEN))
                .hasMessageContaining("service.test is a link-local");
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "10.0.0.1", "192.0.2.1", "::1", "fd00::1"})
    void loopbackPrivateAndPublicAddressesPass(String address) throws IOException {
        assertThat(Addresses.of("service.test", table(address))).hasSize(1);
    }

    /** A literal address is parsed, and not looked up. */
    private static Addresses.Resolver table(String... literals) {
        return host -> {
            List<InetAddress> addresses = new ArrayList<>();
            for (String literal : literals) {
                addresses.addAll(List.of(InetAddress.getAllByName(literal)));
            }
            return addresses.toArray(InetAddress[]::new);
        };
    }
}
