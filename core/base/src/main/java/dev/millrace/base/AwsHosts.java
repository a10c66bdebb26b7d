package dev.millrace.base;

import java.net.URI;
import java.util.regex.Pattern;

/** Tells AWS's own services from those that copy their protocols. */
public final class AwsHosts {
    // Only service hosts match. An EC2 instance or a load balancer has an AWS name too, and may run anything.
    private static final Pattern SERVICE_HOST =
            Pattern.compile("(?i)(?!.*\\.(compute(-1)?|elb)\\.).+\\.(amazonaws\\.(com|com\\.cn|eu)|api\\.aws)\\.?");

    private AwsHosts() {}

    public static boolean include(URI endpoint) {
        return SERVICE_HOST.matcher(endpoint.getHost()).matches();
    }
}
