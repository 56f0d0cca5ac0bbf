// Tries each way by which a page can send something to an origin, and returns when all have ended.
async (to, referrerPolicy) => {
  document.head.append(Object.assign(document.createElement('meta'), {name: 'referrer', content: referrerPolicy}));
  const ended = (thing) => new Promise((done) => { thing.onload = thing.onerror = thing.onclose = thing.onmessage = done });
  const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
  const until = async (holds) => { while (!holds()) await new Promise((done) => setTimeout(done, 20)) };
  const hasLeft = (view) => { try { return !view.location.href } catch { return true } };

  navigator.sendBeacon(to + '/beacon', 'dummy');
  add('link', {rel: 'dns-prefetch', href: to});
  add('link', {rel: 'preconnect', href: to});
  add('link', {rel: 'prefetch', href: to + '/prefetch'});

  const target = add('iframe', {name: 'target' + Math.random()});
  add('form', {action: to + '/form', method: 'post', target: target.name}).submit();
  const popUp = open(to + '/pop-up');

  await navigator.serviceWorker.register('/worker.js');
  (await navigator.serviceWorker.ready).active.postMessage(to + '/service-worker');
  const work = `fetch('${to}/worker', {mode: 'no-cors'}).catch(() => {}).then(() => postMessage(1))`;

  await Promise.allSettled([
    ended(navigator.serviceWorker),
    fetch(to + '/fetch', {mode: 'no-cors'}),
    fetch('/bounce?to=' + to + '/redirect', {mode: 'no-cors'}),
    ended(add('img', {src: to + '/image'})),
    ended(add('script', {src: to + '/script'})),
    ended(add('link', {rel: 'stylesheet', href: to + '/style'})),
    ended(add('iframe', {src: to + '/frame'})),
    ended(new WebSocket(to.replace('http', 'ws') + '/socket')),
    ended(new Worker(URL.createObjectURL(new Blob([work])))),
    until(() => hasLeft(target.contentWindow)),
    until(() => hasLeft(popUp)).then(() => popUp.close()),
  ]);
}
