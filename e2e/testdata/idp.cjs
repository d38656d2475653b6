// oidc-provider as a platform meets it: with introspection, token exchange and
// keys that rotate. Whoever is named in login_hint is signed in at once, as a
// member of the group of that name.
//
// With "pages", a person signs in on the provider's own pages instead, and access
// tokens last four seconds.
//
// Usage: idp.cjs HOST:PORT KEYS_FILE jwt|opaque|pages. SIGHUP reads the keys again.
const { readFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { Provider, errors } = require("oidc-provider");

const [address, keysFile, mode] = process.argv.slice(2);
const pages = mode === "pages";
const format = pages ? "jwt" : mode;
const exchange = "urn:ietf:params:oauth:grant-type:token-exchange";
const accessToken = "urn:ietf:params:oauth:token-type:access_token";

function newProvider() {
  const provider = new Provider(`http://${address}`, {
    jwks: JSON.parse(readFileSync(keysFile, "utf8")),
    cookies: { keys: ["made-up"] },
    clientDefaults: { id_token_signed_response_alg: "ES256" },
    clients: [
      {
        client_id: "foyer",
        application_type: "native",
        token_endpoint_auth_method: "none",
        grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
        redirect_uris: ["http://127.0.0.1:51789/callback"],
      },
      { client_id: "foyer-server", client_secret: "made up+secret", grant_types: [exchange], response_types: [] },
    ],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    extraTokenClaims: (_, token) => ({ groups: [token.accountId] }),
    ttl: { AccessToken: pages ? 4 : 3600 },
    features: {
      devInteractions: { enabled: pages },
      deviceFlow: { enabled: true },
      registration: { enabled: true },
      introspection: { enabled: true, allowedPolicy: (_, client) => client.clientId === "foyer-server" },
      revocation: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: "", accessTokenFormat: format, jwt: { sign: { alg: "ES256" } } }),
      },
    },
  });
  provider.registerGrantType(exchange, async (ctx) => {
    const { params, client } = ctx.oidc;
    const subject = params.subject_token_type === accessToken && (await provider.AccessToken.find(params.subject_token));
    if (!subject) throw new errors.InvalidGrant("unknown subject_token");
    if (params.audience !== "https://gateway.acme.example") throw new errors.InvalidTarget("unknown audience");
    const token = new provider.AccessToken({ accountId: subject.accountId, client, aud: params.audience, expiresIn: 600 });
    ctx.body = { access_token: await token.save(), issued_token_type: accessToken, token_type: "Bearer", expires_in: 600 };
  }, ["subject_token", "subject_token_type", "requested_token_type", "audience"]);
  return provider;
}

let provider = newProvider();
process.on("SIGHUP", () => (provider = newProvider()));

const { hostname, port } = new URL(`http://${address}`);
createServer(async (req, res) => {
  if (pages || !req.url.startsWith("/interaction/")) return provider.callback()(req, res);
  const { params } = await provider.interactionDetails(req, res);
  const accountId = params.login_hint ?? "engineering";
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(req, res, { login: { accountId }, consent: { grantId: await grant.save() } });
}).listen(port, hostname);
