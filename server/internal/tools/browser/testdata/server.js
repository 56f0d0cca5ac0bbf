// A development server for the sandbox: node server.js PORT
const worker = `onmessage = (e) => e.waitUntil(fetch(e.data, {mode: 'no-cors'}).catch(() => {}).then(() => e.source.postMessage(1)))`;

require('http').createServer((request, reply) => {
  const url = new URL(request.url, 'http://localhost');
  switch (url.pathname) {
    case '/bounce':
      return reply.writeHead(302, {Location: url.searchParams.get('to')}).end();
    case '/worker.js':
      return reply.writeHead(200, {'Content-Type': 'text/javascript'}).end(worker);
    case '/report.txt':
      return reply.writeHead(200, {'Content-Disposition': 'attachment'}).end('the report');
    default:
      return reply.writeHead(200, {'Content-Type': 'text/html'}).end(`<h1>From inside</h1><p>cookies: ${request.headers.cookie}</p>
        <button onclick="this.textContent = 'Pressed'">Go</button><input type=file aria-label=File>
        <a href=/report.txt>Report</a><a href="mailto:dummy@example.invalid">Mail</a>`);
  }
}).listen(process.argv[2], '127.0.0.1');
