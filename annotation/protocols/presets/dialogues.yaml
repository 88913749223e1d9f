title: How does the customer feel?
subject: customer
prefill: always
reading_seconds: 60
checks:
  count: 2
  options: [admiration, gratitude, desire]
pay:
  hourly_rate: 9
  currency: GBP
  seconds_per_part: 50
content_warnings: [sensitive]
content_warning_details: Some customers are upset or rude, and a few may swear.

wording:
  # {terms} and {privacy} become paragraphs on time and on data that fit `recruiting`. You can write your own.
  welcome: |
    We study how feelings change during a conversation. You will read a few customer-service chats, one exchange at a
    time, and tell us how you think the customer felt up to that point.

    {terms}

    **Content.** Some customers are upset or rude, and a few may swear. Please do not take part if that might upset you.

    {privacy}
  consent: I am at least 18 years old, I have read the information above, and I agree to take part.
  instructions: |
    Each chat appears one exchange at a time: what the agent wrote, then what the customer wrote. After each exchange,
    think of **the whole chat so far**, not only of the newest messages, and tell us two things:

    1. Which emotion the customer felt most. Choose *neutral* if there is none.
    2. How the customer saw the events, by rating ten statements from 1 (not at all) to 5 (extremely).

    **The events** are whatever the conversation deals with, such as a late parcel and what is being done about it.
    Always take the customer’s point of view, never the agent’s.

    From the second exchange on, your previous answers may already be selected. Change whatever no longer fits, and
    keep the rest. You cannot go back, and you should not guess at what comes next.

    Now and then a page asks you for a particular answer, to check that you are reading.
  reminder: Answer for the whole chat so far. “The events” are whatever the conversation deals with.

example:
  - agent: Hello, how can I help?
    customer: I would like to know where my new kettle is.
    comment: A plain question, so **neutral** fits.
  - agent: It seems that we sent it to your old address.
    customer: I gave you the new one twice.
    comment: Now **anger / annoyance** fits. The events are unpleasant, and someone else caused them.
  - agent: That was our mistake. A new one will reach you tomorrow.
    customer: Oh, good. I thought I would have to wait for weeks.
    comment: After the bad news, this brings **relief**. Someone else still caused the events, so that rating stays.

questions:
  - key: emotion
    type: single
    label: What does the customer feel most, so far?
    options:
      joy: joy
      admiration: admiration
      gratitude: gratitude
      relief: relief
      desire: desire
      fear: fear
      anger: anger / annoyance
      sadness: sadness / disappointment
      surprise: surprise / confusion
      neutral: neutral
  - key: pleasantness
    type: scale
    heading: For the customer, the events so far…
    label: were pleasant
    min_label: not at all
    max_label: extremely
  - key: familiarity
    type: scale
    label: were familiar
    min_label: not at all
    max_label: extremely
  - key: effort
    type: scale
    label: took a lot of energy to handle
    min_label: not at all
    max_label: extremely
  - key: own_responsibility
    type: scale
    label: were caused by the customer’s own behaviour
    min_label: not at all
    max_label: extremely
  - key: others_responsibility
    type: scale
    label: were caused by someone else’s behaviour
    min_label: not at all
    max_label: extremely
  - key: chance_control
    type: scale
    label: came from circumstances that nobody controlled
    min_label: not at all
    max_label: extremely
  - key: predictability
    type: scale
    heading: The customer…
    label: could have foreseen the events
    min_label: not at all
    max_label: extremely
  - key: attention
    type: scale
    label: paid attention to the events
    min_label: not at all
    max_label: extremely
  - key: consequence_anticipation
    type: scale
    label: foresaw the consequences of the events
    min_label: not at all
    max_label: extremely
  - key: own_control
    type: scale
    label: could influence the events
    min_label: not at all
    max_label: extremely
