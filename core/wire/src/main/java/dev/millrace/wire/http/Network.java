package dev.millrace.wire.http;

import io.netty.util.NetUtil;
import java.math.BigInteger;

/** A block of IPv4 or IPv6 addresses. */
public record Network(int addressBits, int hostBits, BigInteger prefix) {
    /**
     * Reads an address, or a block such as 10.0.0.0/8. It looks up no name.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static Network parse(String text) {
        String[] parts = text.strip().split("/", 2);
        byte[] address = NetUtil.createByteArrayFromIpAddressString(parts[0]);
        if (address != null && (parts.length == 1 || parts[1].matches("\\d{1,3}"))) {
            int bits = address.length * Byte.SIZE;
            int hostBits = parts.length == 1 ? 0 : bits - Integer.parseInt(parts[1]);
            if (hostBits >= 0) {
                return new Network(bits, hostBits, new BigInteger(1, address).shiftRight(hostBits));
            }
        }
        throw new IllegalArgumentException("'" + text + "' is neither an IP address nor a network such as 10.0.0.0/8");
    }

    public boolean contains(byte[] address) {
        return address.length * Byte.SIZE == addressBits
                && new BigInteger(1, address).shiftRight(hostBits).equals(prefix);
    }
}
