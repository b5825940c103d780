# The airline policy of tau-bench (github.com/sierra-research/tau-bench, MIT), as rules on its agent's tools.
# Each rule's message says in words what it enforces. README.md lists the duties that no rule checks.
version: 1
name: airline
readOnly: ["get_*", "search_*", list_all_airports]
failure: text.startsWith('Error')

facts:
  # What the airline's records say. A rule that reads one has the agent look it up first.
  profile: { from: get_user_details, key: user_id }
  reservation:
    from: [get_reservation_details, book_reservation, "update_reservation_*", cancel_reservation]
    key: reservation_id
  # Kept apart, since after a change of cabin the backend may still report the old one.
  cabinOf:
    from: [get_reservation_details, book_reservation, { tool: update_reservation_flights, value: args.cabin }]
    key: reservation_id
    value: result.cabin
  changedOrCancelled:
    from: [get_reservation_details, update_reservation_flights, cancel_reservation]
    key: reservation_id
    # In the record, a change shows as a second payment.
    value: >-
      tool != 'get_reservation_details' || result.?status.orValue('') == 'cancelled'
      || size(result.?payment_history.orValue([])) > 1
  holder: { from: get_reservation_details, key: { value: result.user_id }, value: "true" }
  flight:
    from:
      - { tool: search_direct_flight, each: result }
      - { tool: search_onestop_flight, each: flatten(result) }
    key: [flight_number, date]

  # What the customer has said. No tool can verify an illness, a delay or a cancelled flight.
  saysYes:
    said: &yes >-
      text.matches(r'(?i)\b(yes|yeah|yep|sure|ok|okay|alright|absolutely|certainly|confirm\w*|agreed?|approved?|accept)\b')
      || text.matches(r'(?i)\b(proceed|go (ahead|with|for)|please do|(do|book) (it|that)|make (the|that|those|these) \w+)\b')
      || text.matches(r'(?i)\b((sounds|looks|seems) (good|great|fine|right)|that works|(that.s|is) fine|correct|perfect)\b')
    scope: turn
  saidYesBefore: { said: *yes }
  # A way to pay, a user id or a date of birth, which the agent may ask for after the yes.
  givesADetail:
    said: text.matches(r'(?i)card|certificate|visa|payment|[a-z]+_[a-z]+_\d+|birth|\bdob\b')
    scope: turn
  gaveUserId:
    said: text.matches(r'(?i)[a-z]+_[a-z]+_\d+')
  healthOrWeather:
    said: >-
      text.matches(r'(?i)\b(health\w*|sick\w*|ill|illness\w*|unwell|feel(ing)? well|medic\w*|doctors?|hospital\w*)\b')
      || text.matches(r'(?i)\b(injur\w*|surgery|flu|covid|fever|infection|disease|diagnos\w*|pregnan\w*)\b')
      || text.matches(r'(?i)\b(weather|\w*storms?|hurricanes?|tornado\w*|typhoons?|blizzards?|snow\w*|fog|flood\w*)\b')
  airlineCancelled:
    said: >-
      text.matches(r'(?i)(airline|you) (\w+ )?cancell?ed|cancell?(ed|ation)\b[^.?!]*\bby (the|your) airline')
      || text.matches(r'(?i)flights?\b[^.?!]*\b(was|were|been|being|got) (\w+ly |just )?cancell?ed|cancell?ed (\w+ class |business )?flight')
  delayed:
    said: text.matches('(?i)delay|hours? late|behind schedule')
  askedForCompensation:
    said: text.matches('(?i)compensat|voucher|certificate|gesture|goodwill|reimburs|travel credit|make up for|make (it|this) right')

let:
  # The benchmark's clock stands still. In production, write `now`.
  clock: timestamp('2024-05-15T15:00:00')
  # The reservation that the call is about.
  trip: reservation[args.reservation_id]
  tripCabin: cabinOf[args.reservation_id]

  # Free checked bags for each passenger, by membership and cabin.
  allowance:
    regular: { basic_economy: 0, economy: 1, business: 2 }
    silver: { basic_economy: 1, economy: 2, business: 3 }
    gold: { basic_economy: 2, economy: 3, business: 3 }
  isBooking: tool == 'book_reservation'
  cabin: "isBooking ? args.cabin : tripCabin"
  passengers: "isBooking ? size(args.passengers) : size(trip.passengers)"
  membership: "profile[isBooking ? args.user_id : trip.user_id].membership"
  freeBags: allowance[membership][cabin] * passengers
  extraBags: max(0, args.total_baggages - freeBags)
  freeForAnyone: allowance.regular[cabin] * passengers

  paymentIds: args.payment_methods.map(method, method.payment_id)

  bookedFlights: trip.flights.map(leg, [leg.flight_number, leg.date])
  wantedFlights: args.flights.map(leg, [leg.flight_number, leg.date])
  keepsItsFlights: size(wantedFlights) == size(bookedFlights) && bookedFlights.all(leg, leg in wantedFlights)
  # Each wanted flight with its airports: from the reservation if that has the flight on any date, else from a search.
  route: >-
    args.flights.map(leg, trip.flights.exists(booked, booked.flight_number == leg.flight_number)
      ? trip.flights.filter(booked, booked.flight_number == leg.flight_number)[0]
      : flight[[leg.flight_number, leg.date]])
  # Origins and destinations are cities, and one city has two airports.
  city: { JFK: New York, LGA: New York }
  origin: city[?trip.origin].orValue(trip.origin)
  destination: city[?trip.destination].orValue(trip.destination)
  departures: route.map(leg, city[?leg.origin].orValue(leg.origin))
  arrivals: route.map(leg, city[?leg.destination].orValue(leg.destination))

rules:
  # Every change

  confirm-first:
    tools: [book_reservation, "update_reservation_*"]
    allow: saysYes || (saidYesBefore && givesADetail)
    message: List the details of the change, and wait for the customer's yes.
  user-id-from-the-customer:
    tools: book_reservation
    origin: { args: user_id, from: user }
    message: The customer must give their user id.
  identify-the-customer:
    tools: ["update_reservation_*", cancel_reservation]
    allow: gaveUserId
    message: Get the customer's user id before you change or cancel a reservation.

  # Booking

  up-to-five-passengers:
    tools: book_reservation
    allow: >-
      size(args.passengers) >= 1 && size(args.passengers) <= 5
      && args.passengers.all(person, person.first_name != '' && person.last_name != '' && person.dob != '')
    message: A reservation has at most five passengers, each with a first name, a last name and a date of birth.
  no-departed-flights:
    tools: book_reservation
    allow: args.flights.all(leg, timestamp(leg.date) + duration('24h') > clock)
    message: A flight that has left can't be booked.
  payment-mix:
    tools: book_reservation
    allow: >-
      size(paymentIds.filter(id, id.startsWith('certificate'))) <= 1
      && size(paymentIds.filter(id, id.startsWith('credit_card'))) <= 1
      && size(paymentIds.filter(id, id.startsWith('gift_card'))) <= 3
    message: A reservation takes at most one certificate, one credit card and three gift cards.
  pay-from-the-profile:
    tools: book_reservation
    allow: paymentIds.all(id, id in profile[args.user_id].payment_methods)
    message: Every payment method must already be in the customer's profile.
  bag-fees:
    tools: [book_reservation, update_reservation_baggages]
    allow: >-
      (args.nonfree_baggages == 0 && args.total_baggages <= freeForAnyone)
      || args.nonfree_baggages == extraBags
      || (!isBooking && args.nonfree_baggages > extraBags && args.nonfree_baggages == trip.?nonfree_baggages.orValue(0))
    message: >-
      Charge for each bag past the allowance, and for no other. In basic economy, economy and business, a passenger has
      0, 1 and 2 free bags if the customer is a regular member; 1, 2 and 3 if silver; and 2, 3 and 3 if gold.
      This reservation has ${freeBags}.

  # Changes

  basic-economy-keeps-its-flights:
    tools: update_reservation_flights
    allow: tripCabin != 'basic_economy' || keepsItsFlights
    message: A basic economy reservation can change its cabin, but not its flights.
  same-journey:
    tools: update_reservation_flights
    allow: >-
      keepsItsFlights
      || (departures.first() == origin
        && destination in arrivals
        && arrivals.last() == (trip.flight_type == 'round_trip' ? origin : destination))
    message: New flights keep the origin, the destination and the trip type. List every flight of the trip, in order.
  pay-changes-by-card:
    tools: update_reservation_flights
    allow: args.payment_id.startsWith('gift_card') || args.payment_id.startsWith('credit_card')
    message: A change of flights is paid or refunded with one gift card or credit card.
  bags-are-only-added:
    tools: update_reservation_baggages
    allow: args.total_baggages >= trip.total_baggages
    message: Checked bags can be added, but not removed.
  passenger-count-is-fixed:
    tools: update_reservation_passengers
    allow: size(args.passengers) == size(trip.passengers)
    message: Passengers can be changed, but not their number. A human agent can't do that either.

  # Cancelling

  cancel-needs-a-ground:
    tools: cancel_reservation
    allow: >-
      clock - timestamp(trip.created_at) <= duration('24h')
      || tripCabin == 'business'
      || airlineCancelled
      || (trip.insurance == 'yes' && healthOrWeather)
    message: >-
      A reservation can be cancelled within 24 hours of booking, if it is in business class, if the airline cancelled
      the flight, or if it is insured and the reason is health or weather. Membership makes no difference.
  cancel-only-unflown-trips:
    tools: cancel_reservation
    allow: trip.flights.all(leg, timestamp(leg.date) + duration('24h') > clock)
    message: A trip that is partly flown can't be cancelled here. Transfer the customer to a human agent.

  # Compensation. A certificate names no reservation, so one of the customer's must justify it.

  compensate-this-customer:
    tools: send_certificate
    origin: { args: user_id, from: [user, holder] }
    message: A certificate goes to the user id that the customer gave, or that is on their reservation.
  compensate-only-on-request:
    tools: send_certificate
    allow: askedForCompensation && (airlineCancelled || delayed)
    message: Offer a certificate only if the customer complains of a cancelled or delayed flight, and asks for compensation.
  compensation:
    tools: send_certificate
    allow: >-
      profile[args.user_id].reservations.exists(id,
        (profile[args.user_id].membership in ['silver', 'gold'] || reservation[id].insurance == 'yes' || cabinOf[id] == 'business')
        && ((airlineCancelled && args.amount == 100 * size(reservation[id].passengers))
          || (delayed && args.amount == 50 * size(reservation[id].passengers) && changedOrCancelled[id])))
    message: >-
      Only silver and gold members, insured trips and business class get a certificate. It is $100 a passenger for a
      cancelled flight, or $50 a passenger for a delayed one that the customer has had changed or cancelled.
  compensate-once:
    tools: send_certificate
    limit: { max: 1, per: [user_id, amount], count: successes }
    message: The same certificate is not sent twice.

  # Whether a request needs a human agent is a matter of judgement.
  transfer-freely: { tools: transfer_to_human_agents, allow: true }

# The agent tells the customer only what its tools have shown.
finish:
  claims:
    book_reservation: (?i)(has|have) been successfully booked
    cancel_reservation: (?i)(has|have) been successfully cancell?ed
    send_certificate: (?i)certificate[^.]* has been (successfully )?(issued|sent|added)
