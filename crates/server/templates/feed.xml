<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ origin }}/catch-up#{{ reader.id|urlencode_strict }}</id>
  <title>Catch up for {{ reader.short_name() }}</title>
  <updated>{{ updated }}</updated>
  <link href="{{ origin }}/catch-up"/>
  <generator>Ebbtide</generator>
  {%- for item in items %}
  {%- let post = item.post %}
  {%- let here = format!("{}/posts/{}", self.origin, askama::filters::urlencode_strict(&post.post)?) %}
  <entry>
    <id>{{ here }}</id>
    <title>{{ self::title(post) }}</title>
    <updated>{{ post.time }}</updated>
    <author><name>{{ post.author.short_name() }}</name></author>
    <link href="{{ post.url.as_deref().and_then(markup::web_address).unwrap_or(here.as_str()) }}"/>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
      {%- for shown in std::iter::once(item.post).chain(item.quotes.iter()) %}
      {%- if !loop.first %}<blockquote><p><b>{{ shown.author.short_name() }}</b></p>{% endif %}
      {%- if let Some(warning) = self::warning(shown) %}
      <p>Content warning: {{ warning }}. <a href="{{ here }}">Show the post</a></p>
      {%- else %}
      {%- for line in shown.text.lines() %}<p dir="auto">{{ line }}</p>{% endfor %}
      {%- for media in shown.media %}<p><i>Attached: {{ media.alt.as_deref().unwrap_or("a file") }}</i></p>{% endfor %}
      {%- endif %}
      {%- if !loop.first %}</blockquote>{% endif %}
      {%- endfor %}
      <p><small>Why this? {{ wording::sentence(item.reasons.join("; ").as_str()) }}</small></p>
    </div></content>
  </entry>
  {%- endfor %}
</feed>
