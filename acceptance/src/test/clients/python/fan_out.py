"""Usage: fan_out.py ENDPOINT STREAM. Subscribes, resumes and follows a split. Prints what boto3 saw, as JSON."""

import json
import sys
import time

import boto3

endpoint, stream = sys.argv[1:]
kinesis = boto3.client("kinesis", endpoint_url=endpoint)
stream_arn = kinesis.describe_stream_summary(StreamName=stream)["StreamDescriptionSummary"]["StreamARN"]
consumer_arn = kinesis.register_stream_consumer(StreamARN=stream_arn, ConsumerName="app")["Consumer"]["ConsumerARN"]
parent = "shardId-000000000000"
texts = []


def put(text):
    kinesis.put_record(StreamName=stream, PartitionKey="key", ExplicitHashKey="0", Data=text)


def subscribe(shard, **start):
    while True:
        try:
            reply = kinesis.subscribe_to_shard(ConsumerARN=consumer_arn, ShardId=shard, StartingPosition=start)
            return reply["EventStream"]
        except kinesis.exceptions.ResourceInUseException:
            time.sleep(0.02)  # The server has yet to notice that the last subscription was closed.


def read(events, until=None):
    """Takes events until a text has come, or to their end, and returns the last."""
    for message in events:
        event = message["SubscribeToShardEvent"]
        texts.extend(record["Data"].decode() for record in event["Records"])
        if until in texts:
            events.close()
            break
    return event


put("before")
events = subscribe(parent, Type="TRIM_HORIZON")
put("pushed")
continuation = read(events, until="pushed")["ContinuationSequenceNumber"]

put("while away")
events = subscribe(parent, Type="AFTER_SEQUENCE_NUMBER", SequenceNumber=continuation)
kinesis.split_shard(StreamName=stream, ShardToSplit=parent, NewStartingHashKey="1000")
put("in the child")
last = read(events)

children = [child["ShardId"] for child in last["ChildShards"]]
read(subscribe(children[0], Type="TRIM_HORIZON"), until="in the child")

print(json.dumps({"texts": texts, "children": children, "lastContinuation": last.get("ContinuationSequenceNumber")}))
