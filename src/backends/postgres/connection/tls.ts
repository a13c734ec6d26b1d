import { X509Certificate } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import type { ConnectionOptions, SecureVersion } from "node:tls";
import { UsageError } from "../../../errors.js";
import type { Parameters } from "./parameters.js";
import { isPrivate, userFile } from "./user-files.js";

/** Debian and Alpine, Red Hat, and macOS. Elsewhere Node's own list stands in. */
const SYSTEM_ROOTS = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];

/** As in libpq, any mode checks the server's certificate if there is a root, and only `verify-full` checks its name. */
export function tlsOptions(parameters: Parameters, host: string): ConnectionOptions {
  return {
    ...trust(parameters),
    ...clientCertificate(parameters),
    servername: isIP(host) ? undefined : host,
    minVersion: parameters.ssl_min_protocol_version as SecureVersion | undefined,
    maxVersion: parameters.ssl_max_protocol_version as SecureVersion | undefined,
    checkServerIdentity: (_, { raw }) =>
      parameters.sslmode !== "verify-full" || isIssuedTo(new X509Certificate(raw), host)
        ? undefined
        : new UsageError(`The server's certificate is not for "${host}". Connect by a name that it holds.`),
  };
}

function trust({
  sslmode,
  sslrootcert = defaultFile("root.crt"),
  sslcrl = defaultFile("root.crl"),
}: Parameters): ConnectionOptions {
  if (sslrootcert === "system") {
    const roots = process.env.SSL_CERT_FILE || SYSTEM_ROOTS.find(existsSync);
    return { rejectUnauthorized: true, ca: roots && readFileSync(roots) };
  }
  if (existsSync(sslrootcert)) {
    // Node reads only the first list of a file.
    const lists = existsSync(sslcrl) ? readFileSync(sslcrl, "utf8").split(/(?=-----BEGIN X509 CRL)/) : [];
    const crl = lists.filter((list) => list.startsWith("-----BEGIN X509 CRL"));
    return { rejectUnauthorized: true, ca: readFileSync(sslrootcert), crl };
  }
  if (!sslmode?.startsWith("verify")) return { rejectUnauthorized: false };
  throw new UsageError(
    `sslmode=${sslmode} needs a root certificate, and ${sslrootcert} does not exist. ` +
      "Name one with sslrootcert, or trust the system's with sslrootcert=system.",
  );
}

function clientCertificate({
  sslcert = defaultFile("postgresql.crt"),
  sslkey = defaultFile("postgresql.key"),
  sslpassword,
  sslcertmode,
}: Parameters): ConnectionOptions {
  if (sslcertmode === "disable" || !existsSync(sslcert)) return {};
  if (!existsSync(sslkey))
    throw new UsageError(`The certificate ${sslcert} has no key at ${sslkey}. Name it with sslkey.`);
  if (!isPrivate(sslkey, "key"))
    throw new UsageError(`Others can read the key ${sslkey}. Run: chmod 600 ${sslkey}`);
  return { cert: readFileSync(sslcert), key: readFileSync(sslkey), passphrase: sslpassword };
}

/** Unlike Node, libpq also finds an IP address among the DNS names, or in the common name if none is listed. */
function isIssuedTo(certificate: X509Certificate, host: string): boolean {
  if (!isIP(host)) return Boolean(certificate.checkHost(host, { partialWildcards: false }));
  const subject = certificate.subjectAltName?.includes("IP Address:") ? "never" : "always";
  return Boolean(certificate.checkIP(host) ?? certificate.checkHost(host, { subject }));
}

function defaultFile(name: string): string {
  return userFile(`.postgresql/${name}`, name);
}
