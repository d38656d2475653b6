// Searches and fetches with one of the TypeScript clients, and prints what it got.
// Usage: node mcp-client.cjs v1|v2-previous|v2-current URL QUERY
const [kind, url, query] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } =
  kind === "v1"
    ? {
        ...require("@modelcontextprotocol/sdk/client/index.js"),
        ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
      }
    : require("@modelcontextprotocol/client");

async function main() {
  const options = kind === "v2-current" ? { versionNegotiation: { mode: "auto" } } : {};
  const client = new Client({ name: "e2e", version: "1" }, options);
  const transport = new StreamableHTTPClientTransport(new URL(url));
  await client.connect(transport);
  // Listing first makes the client hold each result to the tool's output schema.
  const { tools } = await client.listTools();
  const found = await client.callTool({ name: "search", arguments: { query } });
  const page = await client.callTool({ name: "fetch", arguments: { id: found.structuredContent.results[0].id } });
  const version = kind === "v1" ? transport.protocolVersion : client.getNegotiatedProtocolVersion();
  console.log(JSON.stringify({ version, tools: tools.map((t) => t.name), text: page.structuredContent.text }));
  await client.close();
}
main();
