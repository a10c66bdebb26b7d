// Usage: node round-trip.js ENDPOINT STREAM. Prints what the SDK saw, as JSON.
const { Kinesis, ResourceNotFoundException, waitUntilStreamExists } = require("@aws-sdk/client-kinesis");

async function roundTrip(endpoint, StreamName) {
  const kinesis = new Kinesis({ endpoint });

  await kinesis.createStream({ StreamName, ShardCount: 3 });
  await waitUntilStreamExists({ client: kinesis, maxWaitTime: 60 }, { StreamName });
  const { Shards } = await kinesis.listShards({ StreamName });

  const record = (text) => ({ PartitionKey: "key", Data: Buffer.from(text) });
  const { ShardId } = await kinesis.putRecord({ StreamName, ...record("één") });
  await kinesis.putRecords({ StreamName, Records: [record("two"), record("")] });
  const { ShardIterator } = await kinesis.getShardIterator({ StreamName, ShardId, ShardIteratorType: "TRIM_HORIZON" });
  const { Records } = await kinesis.getRecords({ ShardIterator });

  const error = await kinesis.describeStreamSummary({ StreamName: "absent" }).catch((failure) => failure);
  kinesis.destroy();

  return {
    shards: Shards.length,
    texts: Records.map(({ Data }) => Buffer.from(Data).toString()),
    arrivalMillis: Records[0].ApproximateArrivalTimestamp.getTime(),
    error: error instanceof ResourceNotFoundException ? error.message : null,
  };
}

roundTrip(...process.argv.slice(2)).then((seen) => console.log(JSON.stringify(seen)));
