// Usage: node fan-out.js ENDPOINT STREAM. Subscribes, resumes and follows a split. Prints what the SDK saw, as JSON.
const { setTimeout } = require("node:timers/promises");
const { Kinesis, ResourceInUseException } = require("@aws-sdk/client-kinesis");

async function fanOut(endpoint, StreamName) {
  const kinesis = new Kinesis({ endpoint });
  const { StreamARN } = (await kinesis.describeStreamSummary({ StreamName })).StreamDescriptionSummary;
  const { ConsumerARN } = (await kinesis.registerStreamConsumer({ StreamARN, ConsumerName: "app" })).Consumer;
  const parent = "shardId-000000000000";
  const texts = [];

  const put = (text) =>
    kinesis.putRecord({ StreamName, PartitionKey: "key", ExplicitHashKey: "0", Data: Buffer.from(text) });

  async function subscribe(ShardId, StartingPosition) {
    const hangUp = new AbortController();
    try {
      const request = { ConsumerARN, ShardId, StartingPosition };
      const { EventStream } = await kinesis.subscribeToShard(request, { abortSignal: hangUp.signal });
      return { hangUp, EventStream };
    } catch (error) {
      if (!(error instanceof ResourceInUseException)) throw error;
      await setTimeout(20); // The server has yet to notice that the last subscription was closed.
      return subscribe(ShardId, StartingPosition);
    }
  }

  // Takes events until a text has come, or to their end, and returns the last.
  async function read({ hangUp, EventStream }, until) {
    let last;
    for await (const { SubscribeToShardEvent } of EventStream) {
      last = SubscribeToShardEvent;
      texts.push(...last.Records.map(({ Data }) => Buffer.from(Data).toString()));
      if (texts.includes(until)) break;
    }
    hangUp.abort();
    return last;
  }

  await put("before");
  const first = await subscribe(parent, { Type: "TRIM_HORIZON" });
  await put("pushed");
  const SequenceNumber = (await read(first, "pushed")).ContinuationSequenceNumber;

  await put("while away");
  const resumed = await subscribe(parent, { Type: "AFTER_SEQUENCE_NUMBER", SequenceNumber });
  await kinesis.splitShard({ StreamName, ShardToSplit: parent, NewStartingHashKey: "1000" });
  await put("in the child");
  const last = await read(resumed);

  const children = last.ChildShards.map(({ ShardId }) => ShardId);
  await read(await subscribe(children[0], { Type: "TRIM_HORIZON" }), "in the child");
  kinesis.destroy();

  return { texts, children, lastContinuation: last.ContinuationSequenceNumber ?? null };
}

fanOut(...process.argv.slice(2)).then((seen) => console.log(JSON.stringify(seen)));
