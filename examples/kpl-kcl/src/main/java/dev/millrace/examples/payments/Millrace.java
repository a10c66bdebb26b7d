package dev.millrace.examples.payments;

import java.net.URI;
import java.nio.file.Path;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.regions.Region;
import software.amazon.kinesis.producer.KinesisProducerConfiguration;

/** All that differs from running on AWS: where the services are, and whom to trust. */
record Millrace(int port, Path certificate) {
    private static final String HOST = "127.0.0.1";
    private static final StaticCredentialsProvider CREDENTIALS =
            StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test"));

    /** Kinesis, DynamoDB and CloudWatch share one port. */
    <B extends AwsClientBuilder<B, C>, C> C client(B builder) {
        return builder.endpointOverride(URI.create("http://" + HOST + ":" + port))
                .region(Region.US_EAST_1)
                .credentialsProvider(CREDENTIALS)
                .build();
    }

    /** The KPL speaks only TLS, which that port takes too. */
    KinesisProducerConfiguration producerSettings() {
        return new KinesisProducerConfiguration()
                .setRegion(Region.US_EAST_1.id())
                .setCredentialsProvider(CREDENTIALS)
                .setCaCertFile(certificate.toString())
                .setKinesisEndpoint(HOST)
                .setKinesisPort(port)
                .setCloudwatchEndpoint(HOST)
                .setCloudwatchPort(port)
                .setStsEndpoint(HOST)
                .setStsPort(port);
    }
}
