// The server's routes. Each call gives the reply, or throws an Error whose message is fit to show.

/** @param {string} path @param {Record<string, string>} query @param {string} [body] makes it a POST */
async function call(path, query, body) {
  // The page's own address may hold a key and a secret, which fetch refuses.
  const url = `${location.origin}${location.pathname}${path}?${new URLSearchParams(query)}`;
  const reply = await fetch(url, body === undefined ? {} : { method: "POST", body }).catch(() => {
    throw new Error("The server does not answer.");
  });
  const document = await reply.json().catch(() => ({ message: `The server answered with status ${reply.status}.` }));
  if (!reply.ok) {
    throw new Error(document.message);
  }
  return document;
}

/** @returns {Promise<Streams>} */
export const getStreams = () => call("console/streams", {});

/** @param {Place} place @returns {Promise<StreamDetail>} */
export const getStream = (place) => call("console/stream", place);

/** @returns {Promise<Application[]>} */
export const getApplications = () => call("console/applications", {});

/** @param {string} [id] @returns {Promise<Deliveries>} */
export const getDeliveries = (id) => call("console/deliveries", id === undefined ? {} : { id });

/** @param {string} id @param {string} object @returns {Promise<Letters>} */
export const getLetters = (id, object) => call("console/letters", { id, object });

/** @param {Record<string, string>} query @returns {Promise<RecordPage>} */
export const getRecords = (query) => call("console/records", {}, String(new URLSearchParams(query)));

/** @returns {Promise<Statement>} */
export const getCost = () => call("cost", {});

/** @returns {Promise<{complete: boolean, remaining: {name: string, reason: string}[], hidden?: number}>} */
export const flush = () => call("flush", {}, "");

/** @param {Place} place @param {string} key @param {string} text @returns {Promise<{ShardId: string, SequenceNumber: string}>} */
export function putRecord(place, key, text) {
  const data = btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
  return call(
    "console/put",
    { region: place.region },
    JSON.stringify({ StreamName: place.stream, PartitionKey: key, Data: data }),
  );
}

/** Returns the address of a page. @param {string} page @param {Record<string, string>} query */
export const address = (page, query) => `#/${page}?${new URLSearchParams(query)}`;
