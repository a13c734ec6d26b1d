import { isSettings, type Settings, settingsOf } from "../node.js";

const NO_LIMIT = { count: null, period: null };

/**
 * A source table's `freshness`, `loaded_at_field` and `loaded_at_query`. The layers are in rising priority.
 * Thresholds merge one by one, and a null removes what is below it.
 */
export function freshnessSettings(layers: readonly Settings[]): Settings {
  let freshness: Settings | null = {};
  let loadedAt: Settings = { loaded_at_field: null, loaded_at_query: null };
  for (const layer of layers) {
    if (layer.freshness !== undefined)
      freshness = isSettings(layer.freshness) ? { ...settingsOf(freshness), ...layer.freshness } : null;
    const { loaded_at_field, loaded_at_query } = layer;
    if (loaded_at_field !== undefined || loaded_at_query !== undefined)
      loadedAt = { loaded_at_field: loaded_at_field ?? null, loaded_at_query: loaded_at_query ?? null };
  }
  return {
    freshness: freshness && { warn_after: NO_LIMIT, error_after: NO_LIMIT, filter: null, ...freshness },
    ...loadedAt,
  };
}
