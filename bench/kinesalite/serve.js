// kinesalite's own command listens on every interface. Without a path it keeps its records in memory.
const kinesalite = require('kinesalite')

const server = kinesalite({ shardLimit: 100000, createStreamMs: 0, deleteStreamMs: 0 })
server.listen(0, '127.0.0.1', () => {
  console.log(`kinesalite is listening on http://127.0.0.1:${server.address().port}`)
})
