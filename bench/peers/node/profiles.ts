// Profiles for a bearer token, with jose: node profiles.ts PORT ISSUER AUDIENCE LIST
// LIST is a reply of foyer's, whose profiles go to the group "engineering".
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRemoteJWKSet, jwtVerify } from "jose";

const [port, issuer, audience, list] = process.argv.slice(2);
const keys = createRemoteJWKSet(new URL(`${issuer}/keys`));
const body: Buffer = readFileSync(list);

createServer(async (request, response) => {
  try {
    const token = request.headers.authorization?.replace(/^Bearer /, "") ?? "";
    const { payload } = await jwtVerify<{ groups?: string[] }>(token, keys, { issuer, audience });
    response.setHeader("Content-Type", "application/json").setHeader("Cache-Control", "no-store");
    response.end(payload.groups?.includes("engineering") ? body : '{"profiles":[]}');
  } catch {
    response.writeHead(401).end();
  }
}).listen(Number(port), "127.0.0.1");
