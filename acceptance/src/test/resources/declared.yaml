# One of everything that can be declared, which between them use every library that has threads or native code.
streams:
  orders: {RetentionPeriodHours: 48, Tags: {team: café}}
  elsewhere: {shard-count: 2, region: eu-west-1}
schemas:
  order:
    RegistryId: {RegistryName: shop}
    DataFormat: JSON
    SchemaDefinition: {type: object, properties: {id: {type: integer}, at: {type: string, format: date-time}}}
tables:
  shop.orders:
    StorageDescriptor: {Columns: [{Name: id, Type: int}]}
channels:
  to-table:
    ServiceExecutionRoleARN: &role arn:aws:iam::000000000000:role/delivery
    StreamConfigurationList:
      - StreamARN: &orders arn:aws:kinesis:us-east-1:000000000000:stream/orders
        RecordConfiguration: {RecordFormatType: JSON, GSRSchemaARN: "arn:aws:glue:us-east-1:000000000000:schema/shop/order"}
    S3TablesDestinationConfiguration:
      DeadLetterQueueS3Configuration: {BucketARN: &bucket "arn:aws:s3:::archive", ExpectedBucketOwner: 000000000000}
      S3TablesConfigurationList:
        - TableBucketARN: arn:aws:s3tables:us-east-1:000000000000:bucket/lake
          Namespace: shop
          TableName: orders
          CompressionType: ZSTD
          PartitionSpec: {PartitionFields: [{Transform: TIME_HOUR, SourceName: at}]}
firehose-streams:
  to-parquet:
    DeliveryStreamType: KinesisStreamAsSource
    KinesisStreamSourceConfiguration: &source {KinesisStreamARN: *orders, RoleARN: *role}
    ExtendedS3DestinationConfiguration:
      RoleARN: *role
      BucketARN: *bucket
      Prefix: parquet/!{partitionKeyFromQuery:even}/
      ErrorOutputPrefix: errors/
      DynamicPartitioningConfiguration: {Enabled: yes}
      ProcessingConfiguration:
        Enabled: true
        Processors:
          - Type: MetadataExtraction
            Parameters:
              - {ParameterName: MetadataExtractionQuery, ParameterValue: "{even: (.id % 2 == 0)}"}
              - {ParameterName: JsonParsingEngine, ParameterValue: JQ-1.6}
      DataFormatConversionConfiguration:
        SchemaConfiguration: &table {RoleARN: *role, DatabaseName: shop, TableName: orders}
        InputFormatConfiguration: &json {Deserializer: {OpenXJsonSerDe: {}}}
        OutputFormatConfiguration: {Serializer: {ParquetSerDe: {}}}
  to-orc:
    DeliveryStreamType: KinesisStreamAsSource
    KinesisStreamSourceConfiguration: *source
    ExtendedS3DestinationConfiguration:
      RoleARN: *role
      BucketARN: *bucket
      Prefix: orc/
      DataFormatConversionConfiguration:
        SchemaConfiguration: *table
        InputFormatConfiguration: *json
        OutputFormatConfiguration: {Serializer: {OrcSerDe: {}}}
triggers:
  - {EventSourceArn: *orders, FunctionName: declared, StartingPosition: TRIM_HORIZON}
