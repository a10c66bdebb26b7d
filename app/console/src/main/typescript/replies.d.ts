// What the console's routes answer. The records in dev.millrace.console say what the members mean.

type Children = import("preact").ComponentChildren;
type Place = { region: string; stream: string };

type Series =
  | "WRITTEN_RECORDS"
  | "WRITTEN_BYTES"
  | "READ_BYTES"
  | "PUSHED_BYTES"
  | "WRITE_THROTTLES"
  | "READ_THROTTLES"
  | "ITERATOR_AGE";
type Stream = {
  region: string;
  name: string;
  status: string;
  mode: string;
  openShards: number;
  retentionHours: number;
  encrypted: boolean;
  history: Partial<Record<Series, number[]>>;
  consumers: Record<string, { subscriptions: number; lagMillis: number; records: number }>;
};
type Streams = { account: string; stepMillis: number; streams: Stream[] };
type Shard = { index: number; from: number; to: number; parents: number[]; closedMillis: number | null };
type ShardTraffic = { index: number; records: number; bytes: number; throttled: number; readBytes: number };
type HotKey = { key: string; shard: number; records: number; bytes: number; throttled: number };
type StreamDetail = {
  nowMillis: number;
  stepMillis: number;
  stream: Stream;
  shards: Shard[];
  traffic: ShardTraffic[];
  keys: HotKey[] | null;
};
type Application = {
  region: string;
  name: string;
  streams: string[];
  leases: number;
  workers: number;
  unowned: number;
  lagMillis: number | null;
};

type Payload = {
  format: "json" | "text" | "binary" | "aggregate";
  bytes: number;
  text: string;
  cut: boolean;
  schema: string | null;
  count: number;
  inner: { key: string; data: Payload }[];
};
type Row = { shard: number; sequenceNumber: string; arrivalMillis: number; key: string; data: Payload };
type RecordPage = { records: Row[]; cursor: string; more: boolean; damage: string[] };

type Product = {
  kind: "OBJECT" | "SNAPSHOT" | "ERRORS";
  place: string;
  detail: string | null;
  records: number;
  bytes: number;
  millis: number;
};
type Delivery = {
  id: string;
  kind: "channel" | "firehose" | "backup" | "trigger";
  region: string;
  name: string;
  state: string;
  stream: string | null;
  source: string;
  destination: string;
  target: string;
  waitMillis: number;
  freshnessMillis: number | null;
  expiredRecords: number;
  deliveredRecords: number;
  failedRecords: number;
  trouble: { reason: string; millis: number; lasts: boolean; failedSteps: number } | null;
  products: Product[];
  errors: Product[];
};
type Deliveries = { deliveries: Delivery[] };
type Letter = {
  code: string;
  message: string;
  sequenceNumber: string | null;
  subSequenceNumber: number | null;
  data: Payload | null;
};
type Letters = { letters: Letter[]; more: boolean };

type Bill = {
  plan: string;
  dollars: number;
  rounding: number;
  lines: { item: string; quantity: number; unit: string; rate: number; dollars: number }[];
  objection: string | null;
};
type Comparison = { plans: Bill[]; cheapest: string | null };
type Statement = {
  ratesDate: string;
  regions: {
    region: string;
    allStreams: Comparison;
    streams: (Comparison & { name: string; mode: string; meteredSeconds: number; amongAll: string | null })[];
    firehoseStreams: { name: string; meteredSeconds: number; bill: Bill }[];
  }[];
};
