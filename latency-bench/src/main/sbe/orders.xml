<?xml version="1.0" encoding="UTF-8"?>
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" package="dev.millrace.bench.sbe"
                   id="1" version="0" byteOrder="littleEndian">
  <types>
    <composite name="messageHeader">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="templateId" primitiveType="uint16"/>
      <type name="schemaId" primitiveType="uint16"/>
      <type name="version" primitiveType="uint16"/>
    </composite>
  </types>
  <sbe:message name="Order" id="1">
    <field name="stamp" id="1" type="int64"/>
    <field name="id" id="2" type="int64"/>
    <field name="time" id="3" type="int64"/>
    <field name="symbol" id="4" type="int64" description="Up to eight ASCII characters"/>
    <field name="price" id="5" type="int64"/>
    <field name="stop" id="6" type="int64"/>
    <field name="quantity" id="7" type="int32"/>
    <field name="shown" id="8" type="int32"/>
    <field name="account" id="9" type="int32"/>
    <field name="side" id="10" type="int8"/>
    <field name="orderType" id="11" type="int8"/>
    <field name="timeInForce" id="12" type="int8"/>
  </sbe:message>
</sbe:messageSchema>
