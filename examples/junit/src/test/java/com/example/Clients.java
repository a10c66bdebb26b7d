package com.example;

import dev.millrace.api.Millrace;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;

final class Clients {
    private Clients() {}

    /** The asynchronous client runs on Netty. */
    static KinesisAsyncClient kinesisOf(Millrace millrace) {
        return KinesisAsyncClient.builder()
                .endpointOverride(millrace.endpoint())
                .region(Region.US_EAST_1)
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test")))
                .build();
    }
}
