package dev.millrace.outbound.http;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** Decides which addresses the server may connect to. Clouds serve their instances' credentials at link-local ones. */
public final class Addresses {
    private static final String IPV6_METADATA = "fd00:ec2:";

    private Addresses() {}

    /** Resolves a host name. Tests replace the system's resolver by a table. */
    public interface Resolver {
        Resolver SYSTEM = InetAddress::getAllByName;

        InetAddress[] resolve(String host) throws UnknownHostException;
    }

    /** Returns a host's addresses, or throws if any of them is forbidden. */
    public static InetAddress[] of(String host, Resolver resolver) throws OutboundException {
        InetAddress[] addresses;
        try {
            addresses = resolver.resolve(host);
        } catch (UnknownHostException e) {
            throw new OutboundException(OutboundException.Kind.NO_CONNECTION, "The host " + host + " is not known");
        }
        for (InetAddress address : addresses) {
            if (address.isLinkLocalAddress()
                    || address.isMulticastAddress()
                    || address.getHostAddress().startsWith(IPV6_METADATA)) {
                throw new OutboundException(
                        OutboundException.Kind.FORBIDDEN,
                        host + " is a link-local, metadata or multicast address, which Millrace never contacts");
            }
        }
        return addresses;
    }
}
