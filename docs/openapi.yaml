openapi: 3.1.0
info:
  title: Houseguest callers
  version: "1"
  license: { name: MIT, identifier: MIT }
  description: >
    Reading on demand, at `callers.listen`. The token gives no right to steer the service. A request body may have
    64 KiB. Keep the connection open until the answer has come: closing it, even by half, withdraws the request.
    callers.md explains each code.
servers:
  - url: http://127.0.0.1:8700
security:
  - token: []
paths:
  /fetch:
    post:
      operationId: fetch
      summary: Read one listing
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [url]
              properties:
                url: { type: string, examples: ["https://cars.example/ad/17"] }
                with: { $ref: "#/components/schemas/With" }
                deadline: { $ref: "#/components/schemas/Deadline" }
      responses:
        "200":
          description: The listing. `facts` is empty if the page shows nothing of a kind that is kept.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Listing" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "421": { $ref: "#/components/responses/Elsewhere" }
        "422": { $ref: "#/components/responses/Declined" }
        "503": { $ref: "#/components/responses/Later" }
  /photo:
    post:
      operationId: photo
      summary: Read a photo that a listing shows
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [listing, url]
              properties:
                listing: { type: string, description: "The listing's URL. It is read first, unless it is in memory." }
                url: { type: string, description: "On the listing's site, or one of its `image_hosts`." }
                deadline: { $ref: "#/components/schemas/Deadline" }
      responses:
        "200":
          description: The photo's bytes, with the type that its host gave.
          content:
            image/*: {}
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "421": { $ref: "#/components/responses/Elsewhere" }
        "422": { $ref: "#/components/responses/Declined" }
        "503": { $ref: "#/components/responses/Later" }
  /search:
    post:
      operationId: search
      summary: Search sites side by side, and read their first listings
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [sites]
              properties:
                sites:
                  type: array
                  minItems: 1
                  maxItems: 100
                  items: { type: string, examples: [cars.example] }
                values:
                  type: object
                  description: A value for each `{name}` in the sites' `search_url`. An empty one counts as not given.
                  additionalProperties: { type: [string, number, boolean, "null"] }
                limit: { type: integer, minimum: 0, maximum: 50, default: 5, description: Listings to read on each site. }
                with: { $ref: "#/components/schemas/With" }
                deadline: { $ref: "#/components/schemas/Deadline" }
      responses:
        "200":
          description: One JSON object on each line, as they come. An answer without an `end` line was cut.
          content:
            application/x-ndjson:
              schema: { $ref: "#/components/schemas/SearchLine" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: The value of the environment variable that `callers.token_env` names.
  responses:
    BadRequest:
      description: The request cannot be meant.
      content: &decline
        application/json:
          schema: { $ref: "#/components/schemas/Decline" }
    Unauthorized:
      description: The token is missing or wrong.
      content: *decline
    Elsewhere:
      description: Another worker holds the site. Ask at `held_by`.
      content: *decline
    Declined:
      description: Declined, with no time at which to try again.
      content: *decline
    Later:
      description: Declined until `retry_at`.
      headers:
        Retry-After:
          schema: { type: integer }
      content: *decline
  schemas:
    Deadline:
      type: string
      default: 30s
      description: How long the caller will wait, with its unit. 10m at most.
    With:
      type: array
      description: More of the page than its facts.
      items: { enum: [text, links, images, body] }
    Urls:
      type: array
      items: { type: string, format: uri }
    Facts:
      type: array
      items:
        type: object
        description: A row of `export facts`. It has the fields of its kind that `keep.facts` keeps; these are a vehicle's.
        required: [id, kind, site, url, checked_at, stale, source]
        properties:
          id: { type: string }
          kind: { enum: [product, vehicle, event] }
          site: { type: string }
          url: { type: string, format: uri }
          checked_at: { type: string, format: date-time }
          stale: { type: boolean }
          source: { type: string }
          price: { type: [string, "null"], description: A decimal. }
          currency: { type: [string, "null"] }
          mileage_km: { type: [integer, "null"] }
          year: { type: [integer, "null"] }
          country: { type: [string, "null"] }
    Listing:
      type: object
      required: [url, checked_at, facts]
      properties:
        url: { type: string, format: uri, description: After redirects. }
        checked_at: { type: string, format: date-time, description: When the site answered; 20 minutes ago at most. }
        facts: { $ref: "#/components/schemas/Facts" }
        title: { type: [string, "null"], description: Comes with `text`. }
        text: { type: string }
        links: { $ref: "#/components/schemas/Urls" }
        images: { $ref: "#/components/schemas/Urls" }
        body: { type: string, description: "The page's source, decoded." }
    Decline:
      type: object
      required: [code, error]
      properties:
        code:
          enum: [
            unauthorized, no-route, bad-request, not-listed, not-included, excluded, action, file-type, trap, too-long,
            opted-out, taken-down, robots, robots-unreadable, crawl-delay-too-long, closed, suspended, paused, deadline,
            cap-reached, retry-after, window, gone, refused, busy, failed, too-many-redirects, no-search, not-shown,
            not-an-image, held_by, unavailable ]
        error: { type: string, description: For a person. Its wording may change. }
        retry_at: { type: string, format: date-time }
        held_by: { type: string }
    SearchLine:
      oneOf:
        - type: object
          required: [type, site, listings, facts]
          properties:
            type: { const: results }
            site: { type: string }
            listings: { $ref: "#/components/schemas/Urls" }
            facts: { $ref: "#/components/schemas/Facts" }
        - allOf: [{ $ref: "#/components/schemas/Listing" }]
          required: [type, site]
          properties:
            type: { const: listing }
            site: { type: string }
        - allOf: [{ $ref: "#/components/schemas/Decline" }]
          required: [type, site]
          properties:
            type: { const: declined }
            site: { type: string }
            url: { type: string, format: uri, description: Absent when the site's whole search is declined. }
        - type: object
          required: [type, results, listings, declined]
          properties:
            type: { const: end }
            results: { type: integer }
            listings: { type: integer }
            declined: { type: integer }
