<?xml version="1.0" encoding="UTF-8"?>
{% macro counts(elements) -%}
tests="{{ elements|length }}" failures="{{ elements|select("eq", "failure")|list|length }}" errors="0" skipped="{{ elements|select("eq", "skipped")|list|length }}"
{%- endmacro %}
<testsuites name="cargo spectra" {{ counts(all) }}>
{% for suite, cases in suites|items %}
  <testsuite name="{{ suite }}" {{ counts(cases|map(attribute="element")|list) }}>
  {% for case in cases %}
    <testcase name="{{ case.name }}" classname="{{ suite }}">
      <properties><property name="group" value="{{ case.group }}"/></properties>
      {% if case.element == "failure" %}
      <failure type="{{ case.group }}" message="{{ case.message }}">{{ case.text }}</failure>
      {% elif case.element %}
      <skipped message="{{ case.message }}"/>
      {% endif %}
    </testcase>
  {% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
