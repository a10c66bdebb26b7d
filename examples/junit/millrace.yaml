streams:
  orders:
channels:
  orders-to-s3:
    ServiceExecutionRoleARN: arn:aws:iam::000000000000:role/any
    StreamConfigurationList:
      - StreamARN: arn:aws:kinesis:us-east-1:000000000000:stream/orders
        RecordConfiguration: {RecordFormatType: JSON}
    S3DestinationConfiguration:
      StorageConfiguration: {BucketARN: "arn:aws:s3:::archive", ExpectedBucketOwner: "000000000000", CompressionType: NONE}
