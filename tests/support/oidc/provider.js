// An OpenID Connect provider on loopback: node provider.js PORT ALGORITHM. Each start makes a new signing key.
// A client gets a JWT for the audience that it asks for as its `resource`, with its own id as the subject.

import { generateKeyPairSync } from "node:crypto";

import Provider from "oidc-provider";

const [port, alg] = process.argv.slice(2);

/** @type {Record<string, () => import("node:crypto").KeyPairKeyObjectResult>} */
const generators = {
  RS256: () => generateKeyPairSync("rsa", { modulusLength: 2048 }),
  PS256: () => generateKeyPairSync("rsa", { modulusLength: 2048 }),
  ES256: () => generateKeyPairSync("ec", { namedCurve: "P-256" }),
  EdDSA: () => generateKeyPairSync("ed25519"),
};

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [generators[alg]().privateKey.export({ format: "jwk" })] },
  clients: ["member", "newcomer", "brief"].map((name) => ({
    client_id: name,
    client_secret: "secret",
    grant_types: ["client_credentials"],
    redirect_uris: [],
    response_types: [],
    id_token_signed_response_alg: alg,
  })),
  ttl: { ClientCredentials: (_context, _token, client) => (client.clientId === "brief" ? 1 : 600) },
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_context, audience) => ({
        audience,
        scope: "",
        accessTokenFormat: "jwt",
        jwt: { sign: { alg } },
      }),
    },
  },
});

provider.listen(Number(port), "127.0.0.1");
