DROP TABLE deferred_links;
