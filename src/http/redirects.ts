import { type Dispatcher, interceptors } from "undici";

/**
 * Follows one request's redirects, and drops the named headers for good once they leave its origin.
 * undici itself drops only `authorization`, `proxy-authorization` and `cookie`.
 */
export function following(agent: Dispatcher, url: string, secretNames: readonly string[]): Dispatcher {
  const { origin } = new URL(url);
  let hasLeft = false;
  const dropSecrets: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
    hasLeft ||= new URL(options.origin ?? url).origin !== origin;
    if (!hasLeft) return dispatch(options, handler);
    // After a redirect, the headers are one list of names and values in turn.
    const list = options.headers as string[];
    const headers = list.filter((_, at) => !secretNames.includes(list[at - (at % 2)] as string));
    return dispatch({ ...options, headers }, handler);
  };
  return agent.compose(dropSecrets, interceptors.redirect({ maxRedirections: 10 }));
}
