import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { onTestFinished } from 'vitest';

const LOGIN = 'ada:proxy-password';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections?.());
  return server.address().port;
}

const splice = (socket, port) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});

/**
 * A web proxy with a password, for which every host is the loopback server at `target`. It tunnels to that server
 * behind TLS, with a certificate for `host` that is kept in the file `certificate`. `seen` lists what it was asked for.
 */
export async function startWebProxy(sandbox, target, host = 'provider.test') {
  const [key, certificate] = ['proxy-key.pem', 'proxy-certificate.pem'].map((name) => join(sandbox.root, name));
  const options = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=${host}`;
  const named = ['-addext', `subjectAltName=DNS:${host}`, '-keyout', key, '-out', certificate];
  execFileSync('openssl', [...options.split(' '), ...named], { stdio: 'pipe' });
  const targetPort = Number(new URL(target).port);
  const tls = { key: readFileSync(key), cert: readFileSync(certificate) };
  const securePort = await listen(createTlsServer(tls, (socket) => splice(socket, targetPort)));

  const seen = [];
  function admits({ method, url, headers }) {
    seen.push(`${method} ${url}`);
    return headers['proxy-authorization'] === `Basic ${btoa(LOGIN)}`;
  }
  const proxy = createServer((incoming, reply) => {
    if (!admits(incoming)) return void reply.writeHead(407).end();
    const { method, headers, url } = incoming;
    const onward = request(target + new URL(url).pathname, { method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward);
  }).on('connect', (incoming, socket) => {
    if (!admits(incoming)) return void socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    socket.write('HTTP/1.1 200 Connected\r\n\r\n');
    splice(socket, securePort);
  });
  const address = `127.0.0.1:${await listen(proxy)}`;
  return { url: `http://${LOGIN}@${address}`, address, certificate, seen };
}
